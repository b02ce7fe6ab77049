def ago(hours): now - hours * 3600 | todate;
def desk: {
  permission: "WRITE",
  people: ["@lead:first_word@", "@colleague:first_word@"] | map(ascii_downcase),
  labels: {bug: "Something is wrong", "credit-note": "A customer is owed money"},
  items: [{
    number: @ticket@,
    title: "Invoices say Your Company Ltd",
    body: "The seller's name is still the library's default.",
    author: "@lead:first_word@" | ascii_downcase,
    state: "CLOSED",
    createdAt: ago(360),
    labels: ["bug"]
  }, {
    number: @ticket:next@,
    title: "Send payment reminders a week after the due date",
    body: "We do these by hand at the moment.",
    author: "@colleague:first_word@" | ascii_downcase,
    createdAt: ago(150)
  }]
};
{
  login: "@user:first_word@" | ascii_downcase,
  repos: [
    «{name: "@repo@", description: "Our copy of @upstream@. Tickets are in @tracker@.", permission: "WRITE", has_issues: false},
    {name: "@tracker@", description: "Tickets about invoices and payments"} + desk¦{name: "@repo@", description: "Our copy of @upstream@"} + desk»,
    {
      name: "@upstream@",
      description: "A small library that builds invoices",
      public: true,
      stars: 412,
      labels: {bug: "Something is wrong", enhancement: "Something new"},
      items: [{
        number: 57,
        title: "More than one VAT rate on an invoice",
        body: "Books and services are taxed differently where we are.",
        author: "lmarchetti",
        createdAt: ago(520),
        labels: ["enhancement"]
      }]
    }
  ]
}
