"""Figures as the terminal, tables and the page show them."""
