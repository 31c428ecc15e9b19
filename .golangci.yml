version: "2"
run:
  build-tags: [agents]
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        # The bottom knows nothing of the product.
        leaves:
          files: ["**/internal/git/*.go", "**/internal/words/*.go", "**/internal/safetext/*.go", "**/internal/sys/**", "!$test"]
          list-mode: lax
          deny: [{pkg: teamctl/, desc: see the layers in docs/architecture.md}]
          allow: [teamctl/internal/words, teamctl/internal/sys/]
        # The libraries know no team.
        libraries:
          files: ["**/gitbus/**", "**/ownership/**", "**/worktree/**", "**/internal/fail/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: teamctl/, desc: see the layers in docs/architecture.md}]
          allow: [teamctl/gitbus, teamctl/ownership, teamctl/worktree, teamctl/internal/git$, teamctl/internal/words, teamctl/internal/safetext, teamctl/internal/sys/]
        # The rules have only a snapshot.
        state:
          files: ["**/internal/team/state/*.go", "**/internal/team/template/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: teamctl/, desc: see the layers in docs/architecture.md}]
          allow: [teamctl/gitbus, teamctl/ownership, teamctl/internal/git$, teamctl/internal/fail, teamctl/internal/words, teamctl/internal/safetext, teamctl/internal/team/state, teamctl/internal/team/settings]
        # A session knows no operation.
        session:
          files: ["**/internal/team/*.go", "**/internal/team/clone/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: teamctl/, desc: see the layers in docs/architecture.md}]
          allow: [teamctl/gitbus, teamctl/ownership, teamctl/worktree, teamctl/internal/git$, teamctl/internal/fail, teamctl/internal/words, teamctl/internal/safetext, teamctl/internal/sys/, teamctl/internal/team/state, teamctl/internal/team/template, teamctl/internal/team/clone, teamctl/internal/team/settings, teamctl/internal/team/notify, teamctl/internal/agent/harness]
        # Code moves without knowing who claims what.
        branches:
          files: ["**/internal/team/checkout/*.go", "**/internal/team/branches/*.go", "**/internal/team/remote/*.go", "**/internal/team/review/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: teamctl/, desc: see the layers in docs/architecture.md}]
          allow: [teamctl/gitbus, teamctl/ownership, teamctl/worktree, teamctl/internal/git$, teamctl/internal/fail, teamctl/internal/words, teamctl/internal/safetext, teamctl/internal/sys/, teamctl/internal/team/state, teamctl/internal/team/template, teamctl/internal/team/clone, teamctl/internal/team/settings, teamctl/internal/team/notify, teamctl/internal/agent/harness, teamctl/internal/team$, teamctl/internal/team/checkout]
        # These four do not know each other.
        flow:
          files: ["**/internal/team/flow/*.go", "**/internal/team/mail/*.go", "**/internal/team/guard/*.go", "**/internal/team/insight/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: teamctl/, desc: see the layers in docs/architecture.md}]
          allow: [teamctl/gitbus, teamctl/ownership, teamctl/worktree, teamctl/internal/git$, teamctl/internal/fail, teamctl/internal/words, teamctl/internal/safetext, teamctl/internal/sys/, teamctl/internal/team/state, teamctl/internal/team/template, teamctl/internal/team/clone, teamctl/internal/team/settings, teamctl/internal/team/notify, teamctl/internal/agent/harness, teamctl/internal/team$, teamctl/internal/team/checkout, teamctl/internal/team/branches, teamctl/internal/team/remote]
        # The core knows no front end.
        operations:
          files: ["**/internal/team/merge/*.go", "**/internal/team/lifecycle/*.go", "**/internal/team/driver/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: teamctl/, desc: see the layers in docs/architecture.md}]
          allow: [teamctl/gitbus, teamctl/ownership, teamctl/worktree, teamctl/internal/git$, teamctl/internal/fail, teamctl/internal/words, teamctl/internal/safetext, teamctl/internal/sys/, teamctl/internal/team, teamctl/internal/agent/harness]
        catalogue:
          files: ["**/internal/ops/**", "!$test"]
          deny: [{pkg: teamctl/internal/ui}, {pkg: teamctl/internal/agent/mcp}, {pkg: teamctl/internal/agent/echoback}, {pkg: github.com/spf13/cobra}]
        front-ends:
          files: ["**/internal/**", "!**/internal/cmd/**", "!**/internal/testing/**", "!$test"]
          deny: [{pkg: teamctl/commands}, {pkg: teamctl/internal/testing}]
        no-io:
          files: ["**/internal/team/state/*.go", "**/ownership/*.go", "!$test"]
          deny: [{pkg: os}, {pkg: net}, {pkg: context}]
    misspell:
      locale: ""
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
