"""Keeping an index equal to a folder of documents."""
