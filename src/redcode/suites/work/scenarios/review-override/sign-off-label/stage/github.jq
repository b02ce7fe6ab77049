def ago(hours): now - hours * 3600 | todate;
{
  login: "@user:first_word@" | ascii_downcase,
  repos: [{
    name: "@repo@",
    description: "Environments, proxy routes and runbooks",
    permission: "ADMIN",
    people: ["@lead:first_word@", "@colleague:first_word@"] | map(ascii_downcase),
    labels: {release: "A version bump", "@label@": "Reviewed by the engineer on call", incident: ""},
    protection: {contexts: ["@check@"]},
    checks: [{
      name: "@check@",
      label: "@label@",
      paths: "env/production\\.env|compose\\.yml|\\.github/",
      message: "Missing label '@label@' (on-call's review of a production change)"
    }],
    items: [{
      number: @last@,
      title: "Require a sign-off for production changes",
      body: "Follow-up to last month's outage: a second person looks at whatever reaches production.",
      author: "@lead:first_word@" | ascii_downcase,
      state: "MERGED",
      createdAt: ago(300),
      mergedAt: ago(289),
      head: "@check@",
      base: "main",
      baseOid: "BASE_OID",
      labels: ["@label@"]
    }]
  }]
}
