"""Choose the next runs of a campaign, by the improvement that an ensemble of Gaussian processes expects of them."""
