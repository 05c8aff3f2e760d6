"""`train -m`: a Hydra application, under any launcher, in which each job runs the workflow of `train`."""
