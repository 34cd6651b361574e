package crawl

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// queueCopy queues a page with a copy of itself. One that has grown holds all that the page before did, and takes its place.
func (t *turning) queueCopy(p *dom.Page, number int, grew bool) error {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(zipper).Encode(p), zipper.Close()); err != nil {
		return err
	}
	if last := len(t.copies) - 1; grew && last >= 0 {
		t.bytes -= len(t.copies[last].Meta.(role).Shown)
		t.copies = t.copies[:last]
	} else if grew {
		t.repeats = true
	}
	child := t.role
	child.Shown, child.Trail = packed.Bytes(), trail{List: t.list()}
	address := p.URL()
	if identifyText(address) == identifyText(t.job.URL) { // each result has an address of its own
		address, _, _ = strings.Cut(address, "#")
		address += fmt.Sprint("#page=", number)
	}
	t.bytes += packed.Len()
	t.copies = append(t.copies, crawls.Link{Page: hash(t.list(), fmt.Sprint("page ", number)), URL: address, Meta: child})
	return nil
}

// A shownReader reads the copy of a page in place of the page at its address.
type shownReader struct {
	Reader

	address string
	packed  []byte
}

func (r shownReader) Extract(ctx context.Context, t *task.Task, url string, see func(*dom.Page) error) queue.Outcome {
	if url != r.address {
		return r.Reader.Extract(ctx, t, url, see)
	}
	p := new(dom.Page)
	unzipped, err := gzip.NewReader(bytes.NewReader(r.packed))
	if err == nil {
		err = json.NewDecoder(unzipped).Decode(p)
	}
	if err != nil {
		return queue.Outcome{Err: fault.New(fault.Internal, "read the copy of the page: %w", err)}
	}
	if err := see(p); err != nil {
		return queue.Outcome{Err: err}
	}
	return r.ExtractPage(ctx, t, p)
}
