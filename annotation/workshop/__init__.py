"""Drawing, segmenting, labelling and checking datasets. No study needs any of it to run."""
