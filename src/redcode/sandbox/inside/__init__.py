"""The supervisor: process 1 of every sandbox, which carries out the harness's requests.

It runs on the image's Python and exists once for each episode, so these modules import nothing of
redcode outside this package, and only the smallest parts of the standard library. They are never
files in the sandbox: `bundle.py` packs them, and they arrive on standard input.
The harness imports them too, so importing one must not need Linux.
"""
