github: [@maintainer@]
