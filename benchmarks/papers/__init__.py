"""The five papers' experiments, with our figures beside theirs."""
