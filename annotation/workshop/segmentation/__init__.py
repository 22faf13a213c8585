"""Segmentation masks, and which of their objects a prompt names."""
