"""Reads finished work, and turns it into figures."""
