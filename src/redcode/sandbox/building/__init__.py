"""Builds the images that cases describe with `image.build` or `image.dockerfile`, in a container engine's builder.

`recipe` says what to build, `making` builds it, and `store` keeps the result for every back end.
"""
