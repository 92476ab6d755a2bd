"""The default searcher beside the papers' searchers and other tools."""
