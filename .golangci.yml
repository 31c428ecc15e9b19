version: "2"
run:
  build-tags: [agents]
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard: # the layers of docs/dev/architecture.md
      rules:
        leaves: # know nothing of the product
          files: ["**/internal/git/**", "**/internal/words/**", "**/internal/safetext/**", "**/internal/sys/**", "!$test"]
          list-mode: lax
          allow: [teamctl/internal/words, teamctl/internal/sys/]
          deny: [{pkg: teamctl/}]
        libraries: # know no team
          files: ["**/gitbus/**", "**/ownership/**", "**/worktree/**", "**/internal/fail/**", "!$test"]
          list-mode: lax
          allow: [teamctl/internal/git, teamctl/internal/words, teamctl/internal/safetext, teamctl/internal/sys/]
          deny: [{pkg: teamctl/internal/}]
        rules: # have only a snapshot
          files: ["**/internal/team/state/**", "**/internal/team/template/**", "**/internal/team/authority/**", "**/internal/team/gate/*.go", "**/ownership/**", "!$test"]
          list-mode: lax
          allow: [teamctl/internal/team/state, teamctl/internal/team/settings]
          deny: [{pkg: os}, {pkg: net}, {pkg: context}, {pkg: teamctl/worktree}, {pkg: teamctl/internal/sys}, {pkg: teamctl/internal/team}]
        session: # knows no operation
          files: ["**/internal/team/*.go", "**/internal/team/clone/**", "**/internal/team/notary/**", "!$test"]
          list-mode: lax
          allow: [teamctl/internal/team/state, teamctl/internal/team/template, teamctl/internal/team/clone, teamctl/internal/team/settings, teamctl/internal/team/notify, teamctl/internal/team/notary, teamctl/internal/team/authority]
          deny: [{pkg: teamctl/internal/team/}]
        branches: # move code, whoever claims what
          files: ["**/internal/team/checkout/**", "**/internal/team/branches/**", "**/internal/team/remote/**", "**/internal/team/review/**", "!$test"]
          deny: [{pkg: teamctl/internal/team/flow}, {pkg: teamctl/internal/team/mail}, {pkg: teamctl/internal/team/guard}, {pkg: teamctl/internal/team/insight}, {pkg: teamctl/internal/team/merge}, {pkg: teamctl/internal/team/lifecycle}, {pkg: teamctl/internal/team/announce}]
        peers: # do not know each other
          files: ["**/internal/team/flow/**", "**/internal/team/mail/**", "**/internal/team/guard/**", "**/internal/team/insight/**", "!$test"]
          deny: [{pkg: teamctl/internal/team/flow}, {pkg: teamctl/internal/team/mail}, {pkg: teamctl/internal/team/guard}, {pkg: teamctl/internal/team/insight}, {pkg: teamctl/internal/team/review}, {pkg: teamctl/internal/team/merge}, {pkg: teamctl/internal/team/lifecycle}, {pkg: teamctl/internal/team/announce}]
        top: # do not know each other either
          files: ["**/internal/team/merge/**", "**/internal/team/lifecycle/**", "!$test"]
          deny: [{pkg: teamctl/internal/team/merge$}, {pkg: teamctl/internal/team/lifecycle}, {pkg: teamctl/internal/team/announce}]
        core: # knows no front end
          files: ["**/internal/team/**", "**/internal/plan/**", "**/internal/usage/**", "**/internal/agentspec/**", "!$test"]
          deny: [{pkg: teamctl/internal/ops}, {pkg: teamctl/internal/agent/}, {pkg: teamctl/internal/ui}, {pkg: teamctl/internal/doctor}]
        catalogue: # does not know who asks
          files: ["**/internal/ops/**", "!$test"]
          deny: [{pkg: teamctl/internal/ui}, {pkg: teamctl/internal/agent/mcp}, {pkg: teamctl/internal/agent/echoback}, {pkg: github.com/spf13/cobra}]
        product: # needs neither the command line nor the fixtures
          files: ["**/internal/**", "!**/internal/cmd/**", "!**/internal/testing/**", "!$test"]
          deny: [{pkg: teamctl/commands}, {pkg: teamctl/internal/testing}]
    misspell:
      locale: ""
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
