"""Analysers, lemma choice and segmentation schemes."""
