# The model's client is a great deal of generated code that is never busy. Unoptimised, it compiles much sooner.
export GOFLAGS := $(GOFLAGS) '-gcflags=github.com/openai/...=-N -l'

.PHONY: build demo test test-quick test-race test-model test-widgets test-pgbouncer test-s3 test-apps screenshots bench bench-form bench-fleet bench-aging soak generate lint deps release clean

# build: the commands, into bin/
build:
	go build -o bin/ ./cmd/...

# demo: rote at work on a small shop of its own; needs no API key
demo: deps
	go build -o bin/ ./cmd/rote
	bin/rote demo

# test: everything, against real Postgres, Redis and Chromium. Vetting is left to lint.
test:
	@scripts/install-missing.sh test
	go test -vet=off -timeout 20m ./...

# test-quick: the packages that need no server and no browser
test-quick:
	go test -vet=off ./task ./dom ./extractor ./internal/fault ./internal/literal ./internal/settings ./internal/draft ./internal/clock \
		./internal/act/commit ./internal/act/outline ./internal/act/outcome ./internal/act/wire ./internal/crawl ./internal/watch \
		./internal/act/widget ./internal/markdown ./internal/document/layout ./internal/llm/small/... ./internal/llm/gguf ./internal/xhr

# test-race: the packages that share state between goroutines. It needs a C compiler, and builds everything anew.
test-race: deps
	go test -vet=off -race -timeout 30m ./cache ./internal/store/queue ./internal/store/lease ./internal/store/learned \
		./internal/act/commit ./internal/web/polite ./internal/notify ./internal/llm/... ./internal/worker/...

# test-model: a real server and real models, end to end. It needs llama.cpp on PATH, and downloads 5.4 GB
# unless TEST_MODEL_HOME names a folder that has kept them.
test-model: deps
	go test -vet=off -tags model -count=1 -p 1 -timeout 60m -run 'RealLlama|Real.*Model' ./internal/llm ./internal/cli

# test-widgets: jobs on forms built from Ant Design, MUI and other libraries. It needs npm, and keeps 300 MB in the user's cache.
test-widgets: deps
	go test -vet=off -tags widgets -parallel 4 -timeout 20m -run Libraries ./internal/act/widget

# test-pgbouncer: behind a tag, since users need no PgBouncer. The tag changes one test file, so little is compiled again.
test-pgbouncer: deps
	go test -vet=off -tags pgbouncer -run PgBouncer ./internal/store/connect

# test-s3: the commands against a real S3 server. It needs SeaweedFS's `weed` on PATH.
test-s3: deps
	go test -vet=off -tags s3 -run S3 ./internal/cli

# screenshots: every page of the dashboard at desk and phone size, light and dark, into bin/screenshots.
# PAGES=batch takes only those whose name matches.
screenshots: deps
	go test -vet=off -tags screenshots -count=1 -run Screenshots ./internal/server

# test-apps: tasks recorded in Adminer, Gitea and react-admin, each run for 100 rows (or TEST_APPS_ROWS) while a worker
# is killed. A test says how to install the programs that it lacks.
test-apps: deps
	go test -vet=off -tags apps -count=1 -v -timeout 60m ./internal/realapps

# bench: the figures of docs/performance.md that need no outside pages. Run it on a quiet machine.
bench: deps
	go test -vet=off -run '^$$' -bench Replay ./extractor
	go test -vet=off -run '^$$' -bench Start -benchtime 20x ./cmd/rote
	go test -vet=off -run '^$$' -bench Latency -benchtime 1x -timeout 30m ./cmd/rote

# bench-form: a warm row on a plain form, against a Playwright script. It needs Node.js, and fetches playwright-core with npm.
bench-form: deps
	go test -vet=off -run '^$$' -bench Form -benchtime 1x -timeout 30m ./cmd/rote

# bench-fleet: 1, 2, 4 and 8 workers on sites that take 200 ms, and what a job costs Postgres and Redis. Linux only.
bench-fleet: deps
	go test -vet=off -run '^$$' -bench Fleet -benchtime 1x ./cmd/rote

# bench-aging: a database of ten million jobs against an empty one, its pruning, and the upgrade from 0.1.0. It needs 10 GB of disk.
bench-aging: deps
	go test -vet=off -run '^$$' -bench Aging -benchtime 1x -timeout 30m ./cmd/rote
	go test -vet=off -run '^$$' -bench Upgrade -benchtime 1x ./migrations

# soak: mixed work for SOAK, with a fault every FAULT_EVERY, on about a quarter of a core. Linux only.
SOAK ?= 30m
FAULT_EVERY ?= 1m
soak: deps
	go test -vet=off -run '^$$' -bench Soak -benchtime 1x -timeout 0 ./cmd/rote -soak-length $(SOAK) -soak-every $(FAULT_EVERY)

# generate: the references, the schema of task files, the public surface and this version's stored data
generate:
	GENERATE=1 go test -vet=off -count=1 -run '^TestGenerated' ./task
	GENERATE=1 go test -vet=off -count=1 -run '^TestGenerated' ./internal/cli

# lint: needs golangci-lint 2 and Node.js. The linter's cache holds absolute paths, so each checkout has its own:
# with a shared one, it reads another checkout's findings and misses the nolint comments that answer them.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint:
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "Run gofmt -w on: $$unformatted"; exit 1; }
	golangci-lint run ./...
	go vet ./...
	npx --yes --package typescript@5.9.3 tsc --project tsconfig.json

# deps: Postgres, Redis and Chromium, where they are missing
deps:
	@scripts/install-missing.sh

# release: archives and Debian packages, into dist/. It takes VERSION=v1.2.3 and TARGETS=linux/amd64.
release:
	scripts/release.sh "$(VERSION)" $(TARGETS)

clean:
	rm -rf bin dist
