"""An outside agent's only way out of its sandbox: one upstream, on its model routes, with everything recorded."""
