version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - errorlint
    - revive
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
