"""Plays episodes on a Ray cluster. Ray is imported only once a run connects."""
