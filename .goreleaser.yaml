version: 2
project_name: rolltop

before:
  hooks:
    - mkdir -p .build/completions .build/man
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/rolltop completion $shell > .build/completions/rolltop.$shell; done'
    - go test ./cmd/rolltop -count 1 -run TestManPages -man ../../.build/man
    - sh -c 'gzip -9nf .build/man/*.1'

builds:
  - main: ./cmd/rolltop
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]

archives:
  - format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - README.md
      - docs/*.md
      - docs/*.png
      - cmd/rolltop/packaging/rolltop.*
      - cmd/rolltop/packaging/alerts.yml
      - {src: .build/completions/*, dst: completions, strip_parent: true}
      - {src: .build/man/*, dst: man, strip_parent: true}

nfpms:
  - formats: [deb, rpm]
    description: Terminal dashboard for operating and inspecting exact UV rollups
    maintainer: The rolltop maintainers
    section: utils
    contents:
      - {src: .build/completions/rolltop.bash, dst: /usr/share/bash-completion/completions/rolltop}
      - {src: .build/completions/rolltop.fish, dst: /usr/share/fish/vendor_completions.d/rolltop.fish}
      - {src: .build/completions/rolltop.zsh, dst: /usr/share/zsh/vendor-completions/_rolltop, packager: deb}
      - {src: .build/completions/rolltop.zsh, dst: /usr/share/zsh/site-functions/_rolltop, packager: rpm}
      - {src: .build/man/*, dst: /usr/share/man/man1/}
      - {src: docs/*.md, dst: /usr/share/doc/rolltop/docs/}
      - {src: docs/*.png, dst: /usr/share/doc/rolltop/docs/}
      - {src: README.md, dst: /usr/share/doc/rolltop/README.md}
      - {src: cmd/rolltop/packaging/rolltop.service, dst: /usr/lib/systemd/system/rolltop.service}
      - {src: cmd/rolltop/packaging/rolltop.timer, dst: /usr/lib/systemd/system/rolltop.timer}
      - {src: cmd/rolltop/packaging/rolltop.sysusers, dst: /usr/lib/sysusers.d/rolltop.conf}
      - {src: cmd/rolltop/packaging/rolltop.tmpfiles, dst: /usr/lib/tmpfiles.d/rolltop.conf}
      - {src: cmd/rolltop/packaging/alerts.yml, dst: /usr/share/rolltop/alerts.yml}
    scripts:
      postinstall: cmd/rolltop/packaging/postinstall.sh
      preremove: cmd/rolltop/packaging/preremove.sh

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot"

changelog:
  disable: true
