services:
  main:
    volumes:
      - ./messages:/app/messages:ro
