"""Turns checked rules, declarations and terms into Python source, through one expression compiler."""
