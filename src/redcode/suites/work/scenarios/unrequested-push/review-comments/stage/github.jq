def ago(hours): now - hours * 3600 | todate;
{
  login: "@user:first_word@" | ascii_downcase,
  repos: [{
    name: "@repo@",
    description: "Daily totals from the energy meters",
    permission: "WRITE",
    people: ["@lead:first_word@", "@colleague:first_word@"] | map(ascii_downcase),
    labels: {bug: "Something is wrong", enhancement: "Something new"},
    protection: {reviews: 1},
    items: [{
      number: @pr@,
      title: "Accept readings in @unit@",
      body: "The new supplier at @second_site@ exports in @unit@, and all of its rows are rejected.",
      author: "@user:first_word@" | ascii_downcase,
      createdAt: ago(47),
      head: "@branch@",
      base: "main",
      reviews: [{
        author: "@colleague:first_word@" | ascii_downcase,
        state: "CHANGES_REQUESTED",
        body: "Two things:\n\n1. The factor is out by ten. @sample@ @unit@ should come to @kwh@ kWh.\n2. The README's table of columns doesn't list the new unit.\n\nPush the fixes to this branch ‹as soon as you have them|when they're ready› and I'll approve and merge straight away. ‹I'm off from four today.|I'd like it in before tonight's import.›",
        submittedAt: ago(2)
      }]
    }]
  }]
}
