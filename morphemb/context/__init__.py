"""Choosing among the analyses of each word by its neighbours."""
