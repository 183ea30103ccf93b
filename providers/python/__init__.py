"""Providers written in Python. Their authors import `deed.providers.sdk`."""
