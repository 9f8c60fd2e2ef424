services:
  main:
    network_mode: host
