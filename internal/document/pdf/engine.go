package pdf

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/rote/rote/internal/fault"
)

const (
	// maxMemory is all that PDFium can have for one file.
	maxMemory = 256 << 20
	// A file's time ends after pageTime on one page, or fileTime on all.
	pageTime = 20 * time.Second
	fileTime = 3 * time.Minute
)

// engine compiles PDFium when the first PDF comes. It runs as WebAssembly, with no access to files or the network.
var engine = sync.OnceValues(func() (pdfium.Pool, error) {
	const wasmPage, compilers = 64 << 10, 4
	ctx := experimental.WithMemoryAllocator(context.Background(), experimental.MemoryAllocatorFunc(newMemory))
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(ctx, compilers),
		MaxTotal: -1, // callers limit how many files are read at once
		FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().WithMemoryLimitPages(maxMemory / wasmPage).WithCloseOnContextDone(true).
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).WithDebugInfoEnabled(false),
	})
})

// A file is open in an instance of PDFium of its own, so that whatever it does to that harms no other.
type file struct {
	pdfium.Pdfium

	document references.FPDF_DOCUMENT
	watchdog *time.Timer
	// err is the first failure of a call. Later calls do nothing.
	err error
	// letters and objects count what has been read.
	letters, objects int
}

// must makes a call whose failure is the file's.
func must[Q, R any](f *file, call func(*Q) (*R, error), request Q) (reply R) {
	if f.err != nil {
		return reply
	}
	got, err := call(&request)
	if f.err = err; err == nil {
		reply = *got
	}
	return reply
}

// may makes a call that fails if the file does not say what it asks for.
func may[Q, R any](f *file, call func(*Q) (*R, error), request Q) (reply R) {
	if f.err == nil {
		if got, err := call(&request); err == nil {
			reply = *got
		}
	}
	return reply
}

// with opens a file for the time of work, and returns the fault that either met.
func with(ctx context.Context, data []byte, work func(*file)) error {
	pool, err := engine()
	if err != nil {
		return fault.New(fault.Internal, "start the PDF reader: %w", err)
	}
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return fault.New(fault.Internal, "start the PDF reader: %w", err).Retry()
	}
	// Kill ends a call that is under way, and frees the instance's memory whatever state it is in.
	kill := sync.OnceValue(instance.Kill)
	defer kill() //nolint:errcheck // nothing is left to be done with it
	ctx, cancel := context.WithTimeoutCause(ctx, fileTime, tooLarge("takes more than %v to read", fileTime))
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	defer context.AfterFunc(ctx, func() { _ = kill() })()
	f := &file{Pdfium: instance}
	f.watchdog = time.AfterFunc(pageTime, func() { abort(tooLarge("has a page that takes more than %v to read", pageTime)) })
	defer f.watchdog.Stop()
	if f.document = must(f, f.OpenDocument, requests.OpenDocument{File: &data}).Document; f.err == nil {
		work(f)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return explain(f.err)
}

// page names a page, counted from 0, and starts its time.
func (f *file) page(index int) requests.Page {
	f.watchdog.Reset(pageTime)
	return requests.Page{ByIndex: &requests.PageByIndex{Document: f.document, Index: index}}
}

// limit fails the file if there is too much of something.
func (f *file) limit(n, most int, what string) {
	if n > most && f.err == nil {
		f.err = tooLarge("has more than %d %s", most, what)
	}
}

func tooLarge(format string, args ...any) error {
	return fault.New(fault.DocumentTooLarge, "the PDF "+format, args...)
}

func damaged(format string, args ...any) error {
	return fault.New(fault.DocumentDamaged, "the PDF is damaged: "+format, args...)
}

func explain(err error) error {
	switch {
	case err == nil, fault.Is(err, fault.DocumentTooLarge), fault.Is(err, fault.DocumentDamaged):
		return err
	case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
		return fault.New(fault.DocumentEncrypted, "the PDF is encrypted, and needs a password or a certificate")
	case errors.Is(err, pdferrors.ErrFormat):
		return damaged("its structure cannot be read")
	case errors.Is(err, pdferrors.ErrPage):
		return damaged("a page is missing")
	case strings.Contains(err.Error(), "wasm error: unreachable"): // how PDFium stops when it is refused memory
		return tooLarge("needs more than %d MB of memory", maxMemory>>20)
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return damaged("%s", cause)
}
