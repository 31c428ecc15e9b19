version: 2
project_name: teamctl

before:
  hooks:
    - go run ./internal/cmd/manual -release build
    - sh -c 'gzip -9nf build/man/*.1'

builds:
  - main: ./cmd/teamctl
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    mod_timestamp: "{{ .CommitTimestamp }}"
    ldflags:
      - -s -w
      - -X teamctl/commands.version={{ .Version }}
      - -X teamctl/commands.commit={{ .FullCommit }}
      - -X teamctl/commands.date={{ .CommitDate }}

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - CONTRIBUTING.md
      - docs
      - src: build/completions/*
        dst: completions
      - src: build/man/*
        dst: man

nfpms:
  - formats: [deb]
    maintainer: The teamctl maintainers
    description: Coordinate coding agents and people on one git repository
    section: vcs
    dependencies: ["git (>= 1:2.38)"]
    recommends: [procps]
    suggests: [bubblewrap, socat, gh, tmux]
    contents:
      - src: build/man/*
        dst: /usr/share/man/man1/
      - src: build/completions/teamctl.bash
        dst: /usr/share/bash-completion/completions/teamctl
      - src: build/completions/_teamctl
        dst: /usr/share/zsh/vendor-completions/_teamctl
      - src: build/completions/teamctl.fish
        dst: /usr/share/fish/vendor_completions.d/teamctl.fish
      # The pages lie as in the source, so that their links hold.
      - src: ./*.md
        dst: /usr/share/doc/teamctl/
      - src: docs
        dst: /usr/share/doc/teamctl/docs
        type: tree

checksum:
  name_template: checksums.txt

changelog:
  disable: true
