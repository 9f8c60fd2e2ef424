"""Turns tasks into Harbor task folders."""
