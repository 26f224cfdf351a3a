"""Checking, previewing and running flows."""
