version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - gosec
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    depguard:
      rules:
        # Imports point one way; docs/architecture.md has the layers. Each rule covers a layer and those before it.
        pure:
          files: ["**/{task,dom,extractor,fault,literal,dates,draft,outline,wire,outcome,live,settings}/*.go", "!$test"]
          deny:
            - {pkg: github.com/jackc, desc: this package does no I/O}
            - {pkg: github.com/redis, desc: this package does no I/O}
            - {pkg: github.com/hibiken, desc: this package does no I/O}
            - {pkg: github.com/rote/rote/migrations, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/pg, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/sent, desc: a later layer}
            - {pkg: github.com/rote/rote/jobs, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/queue, desc: a later layer}
            - {pkg: github.com/rote/rote/cache, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/lease, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/files, desc: a later layer}
        storage:
          files: ["**/{task,dom,extractor,fault,literal,dates,draft,outline,wire,outcome,live,settings,migrations,pg,sent,jobs,queue,cache,lease,files}/*.go", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/guard, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/fetch, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/polite, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/vault, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/browser, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/model, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/input, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/output, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/local, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/servers, desc: a later layer}
        outside:
          files: ["**/{task,dom,extractor,fault,literal,dates,draft,outline,wire,outcome,live,settings,migrations,pg,sent,jobs,queue,cache,lease,files,guard,fetch,polite,vault,browser,model,input,output,local,servers}/*.go", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/actor, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/plans, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/evidence, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/crawl, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/change, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/notify, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/schedule, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/report, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/inspect, desc: a later layer}
        features:
          files: ["**/{task,dom,extractor,fault,literal,dates,draft,outline,wire,outcome,live,settings,migrations,pg,sent,jobs,queue,cache,lease,files,guard,fetch,polite,vault,browser,model,input,output,local,servers,actor,plans,evidence,crawl,change,notify,schedule,report,inspect,worker}/*.go", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/dashboard, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/mcpserver, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/monitor, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/access, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/submit, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/problem, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/doctor, desc: a later layer}
            - {pkg: github.com/rote/rote/internal/demo, desc: a later layer}
        model:
          files: ["!**/internal/model/*.go"]
          deny:
            - {pkg: github.com/openai, desc: only internal/model talks to the model}
        browser:
          files: ["!**/internal/browser/**", "!$test"]
          deny:
            - {pkg: github.com/chromedp, desc: only internal/browser talks to Chromium}
        worker:
          files: ["!**/internal/cli/**", "!**/internal/worker/**", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/worker, desc: the parts meet in the worker and never call back into it}
        commands:
          files: ["!**/cmd/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/cli, desc: only a main mounts commands}
            - {pkg: github.com/spf13/cobra, desc: commands live in internal/cli}
    errcheck:
      exclude-functions:
        - (github.com/jackc/pgx/v5.Tx).Rollback # deferred, and a no-op after Commit
    gocognit:
      min-complexity: 40
    gosec:
      excludes:
        - G104 # errcheck does this
        - G115 # flags every integer conversion, such as len() to int32
        - G204 # rote starts Postgres, Redis and Chromium from paths that it finds
        - G304 # a command opens the files that its user names
        - G404 # math/rand is used for jitter and seeded tests, never for secrets
    modernize:
      disable: [stringsbuilder] # += reads better in the short loops that use it
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    presets:
      - std-error-handling # Close, Flush, Remove and printing to a terminal
    rules:
      # Tests serve made-up pages, write files that others may read, and repeat themselves in tables.
      - path: _test\.go
        linters: [gosec, dupl, gocognit]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
