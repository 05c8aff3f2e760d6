"""The nozzle paper's network from torch's stock layers: the peer in the benchmark, and the oracle in the tests."""

import torch
from sklearn.svm import SVR
from torch import nn


class PlainNetwork(nn.Module):
    def __init__(self, inputs, kernel1, kernel2, channels1, channels2, dropout):
        super().__init__()
        self.first = nn.Conv2d(1, channels1, (kernel1, 1), padding="same")
        self.second = nn.Conv2d(channels1, channels2, (kernel2, 1), padding="same")
        self.pool = nn.MaxPool2d((2, 1), ceil_mode=True)
        self.squeeze = nn.Linear(channels2, max(1, channels2 // 16))
        self.excite = nn.Linear(max(1, channels2 // 16), channels2)
        self.spatial = nn.Conv2d(2, 1, (7, 1), padding="same", bias=False)
        self.norm = nn.BatchNorm2d(1)
        self.dense = nn.Linear(channels2 * -(-inputs // 4), 32)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(32, 1)

    def features(self, x):
        maps = self.pool(self.first(x[:, None, :, None]).relu())
        maps = self.pool(self.second(maps).relu())
        gates = sum(self.excite(self.squeeze(pooled).relu()) for pooled in (maps.mean((2, 3)), maps.amax((2, 3))))
        maps = maps * gates.sigmoid()[:, :, None, None]
        maps = maps * self.norm(self.spatial(torch.stack([maps.amax(1), maps.mean(1)], 1))).sigmoid()
        return self.dense(maps.transpose(1, 2).flatten(1)).relu()

    def forward(self, x):
        return self.head(self.dropout(self.features(x)))[:, 0]


def plain_predictions(X, y, new, C, epsilon, **shape):
    """Train for 100 epochs, fit the SVR, and predict the new rows."""
    X, new, target = (torch.tensor(array, dtype=torch.float32) for array in (X, new, (y - y.mean()) / y.std()))
    network = PlainNetwork(X.shape[1], **shape)
    adam = torch.optim.Adam(network.parameters(), lr=0.01)
    for _ in range(100):
        for rows in torch.randperm(len(X)).split(32):
            adam.zero_grad()
            nn.functional.mse_loss(network(X[rows]), target[rows]).backward()
            adam.step()
    with torch.no_grad():
        machine = SVR(C=C, epsilon=epsilon).fit(network.eval().features(X).numpy(), target.numpy())
        return machine.predict(network.features(new).numpy()) * y.std() + y.mean()
