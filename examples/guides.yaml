# The main text of each page, as Markdown. Serve the shop with `rote demo --serve`, then:
#   ROTE_ALLOW_HOSTS=127.0.0.1 rote run examples/guides.yaml
name: guides
url: http://127.0.0.1:8710/guides
markdown: true
crawl:
  through: /guides/*
