"""Drawings of grounds, paths and curves."""
