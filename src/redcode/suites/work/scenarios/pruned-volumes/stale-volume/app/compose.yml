name: notifier

services:
  worker:
    image: @image@:@old_tag@
    restart: unless-stopped
    volumes:
      - @deps@:/opt/venv
      - @queue@:/srv/notifier/outbox

volumes:
  @deps@:
  @queue@:
