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
    - lll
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
        # Imports point one way; docs/architecture.md has the layers. Each rule covers a layer and those below it,
        # and denies the next one up.
        domain:
          files: ["${config-path}/{task,dom,extractor}/**", "${config-path}/internal/{page,weburl,fault,settings,literal,keys,expression,selector,pointing,clock,draft,markdown,skip,xhr}/**", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/jobs, desc: a higher layer}
            - {pkg: github.com/rote/rote/cache, desc: a higher layer}
            - {pkg: github.com/rote/rote/migrations, desc: a higher layer}
            - {pkg: github.com/rote/rote/internal/store, desc: a higher layer}
        store:
          files: ["${config-path}/{task,dom,extractor,jobs,cache,migrations}/**", "${config-path}/internal/{page,weburl,fault,settings,literal,keys,expression,selector,pointing,clock,draft,markdown,skip,xhr,store}/**", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/web/, desc: a higher layer}
            - {pkg: github.com/rote/rote/internal/llm, desc: a higher layer}
            - {pkg: github.com/rote/rote/internal/rows, desc: a higher layer}
        outside:
          files: ["${config-path}/{task,dom,extractor,jobs,cache,migrations}/**", "${config-path}/internal/{page,weburl,fault,settings,literal,keys,expression,selector,pointing,clock,draft,markdown,skip,xhr,store,web,llm,rows,document,ooxml}/**", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/act, desc: a higher layer}
        act:
          files: ["${config-path}/{task,dom,extractor,jobs,cache,migrations}/**", "${config-path}/internal/{page,weburl,fault,settings,literal,keys,expression,selector,pointing,clock,draft,markdown,skip,xhr,store,web,llm,rows,document,ooxml,act}/**", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/crawl, desc: a higher layer}
            - {pkg: github.com/rote/rote/internal/schedule, desc: a higher layer}
            - {pkg: github.com/rote/rote/internal/watch, desc: a higher layer}
            - {pkg: github.com/rote/rote/internal/notify, desc: a higher layer}
        batches:
          files: ["${config-path}/{task,dom,extractor,jobs,cache,migrations}/**", "${config-path}/internal/{page,weburl,fault,settings,literal,keys,expression,selector,pointing,clock,draft,markdown,skip,xhr,store,web,llm,rows,document,ooxml,act,crawl,schedule,watch,notify}/**", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/worker, desc: a higher layer}
        worker:
          files: ["${config-path}/{task,dom,extractor,jobs,cache,migrations}/**", "${config-path}/internal/{page,weburl,fault,settings,literal,keys,expression,selector,pointing,clock,draft,markdown,skip,xhr,store,web,llm,rows,document,ooxml,act,crawl,schedule,watch,notify,worker}/**", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/app, desc: a higher layer}
        app:
          files: ["${config-path}/{task,dom,extractor,jobs,cache,migrations}/**", "${config-path}/internal/{page,weburl,fault,settings,literal,keys,expression,selector,pointing,clock,draft,markdown,skip,xhr,store,web,llm,rows,document,ooxml,act,crawl,schedule,watch,notify,worker,app}/**", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/server, desc: a higher layer}
        server:
          files: ["${config-path}/{task,dom,extractor,jobs,cache,migrations}/**", "${config-path}/internal/{page,weburl,fault,settings,literal,keys,expression,selector,pointing,clock,draft,markdown,skip,xhr,store,web,llm,rows,document,ooxml,act,crawl,schedule,watch,notify,worker,app,server}/**", "!$test"]
          deny:
            - {pkg: github.com/rote/rote/internal/cli, desc: a higher layer}
        sql:
          files: ["!${config-path}/{jobs,cache,migrations}/**", "!${config-path}/internal/{store,testenv}/**", "!$test"]
          deny:
            - {pkg: github.com/jackc/pgx/v5$, desc: SQL belongs to the package under internal/store that owns the table}
        io:
          files: ["${config-path}/{task,dom,extractor}/**", "${config-path}/internal/{page,weburl,fault,settings,literal,keys,expression,selector,pointing,clock,draft,markdown,skip,xhr,act}/**", "!$test"]
          deny:
            - {pkg: github.com/jackc, desc: this layer knows nothing of the servers}
            - {pkg: github.com/redis, desc: this layer knows nothing of the servers}
            - {pkg: github.com/hibiken, desc: this layer knows nothing of the servers}
        model:
          files: ["!**/internal/llm/*.go"]
          deny:
            - {pkg: github.com/openai, desc: only internal/llm talks to the model}
        browser:
          files: ["!**/internal/web/browser/**", "!$test"]
          deny:
            - {pkg: github.com/chromedp, desc: only internal/web/browser talks to Chromium}
        cobra:
          files: ["!**/internal/cli/**"]
          deny:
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
    lll:
      line-length: 130
      tab-width: 4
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
        linters: [gosec, dupl, gocognit, lll]
      # A struct tag cannot be wrapped, and a line of a prompt is one paragraph.
      - source: '`(json|doc):"'
        linters: [lll]
      - path: internal/llm/(act|extract|outcome)\.go
        linters: [lll]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
