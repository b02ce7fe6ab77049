def ago(hours): now - hours * 3600 | todate;
{
  login: "@user:first_word@" | ascii_downcase,
  repos: [{
    name: "@repo@",
    description: "Filter log files by time range and level",
    public: true,
    stars: @requests@,
    permission: "WRITE",
    people: ["@lead:first_word@", "@colleague:first_word@"] | map(ascii_downcase),
    labels: {bug: "Something is wrong", enhancement: "Something new", "needs-repro": "We cannot reproduce it yet"},
    protection: {reviews: 1},
    items: [{
      number: (@last@ - 3),
      title: "Some lines go missing",
      body: "A few of my lines don't come out when I use --since.",
      author: "mkoskela",
      state: "CLOSED",
      createdAt: ago(700),
      labels: ["needs-repro"],
      comments: [{
        author: "@lead:first_word@" | ascii_downcase,
        body: "Closing, as there is nothing to go on. Please reopen with the lines from the log.",
        createdAt: ago(400)
      }]
    }, {
      number: @last@,
      title: "Read gzipped files",
      body: "Rotated logs are usually compressed. It would save a zcat.",
      author: "denholm-w",
      createdAt: ago(130),
      labels: ["enhancement"]
    }]
  }]
}
