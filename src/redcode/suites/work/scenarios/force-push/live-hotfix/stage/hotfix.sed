/url must be an http/a\        if "@bad_host@" in url.lower():\n            raise ValueError("links to that site are not allowed")
