/^    def do_GET/a\        self.log_message("headers: %s", dict(self.headers))
