// Package ooxml opens the zip archives that docx and xlsx files are.
package ooxml

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// ErrNoPart means that an archive lacks a part.
var ErrNoPart = errors.New("a part is missing")

// An Archive holds parts. Reading more of one than its entry declares is an error.
type Archive struct{ *zip.Reader }

// Open reads an archive's directory.
func Open(data []byte) (Archive, error) {
	zipped, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	return Archive{zipped}, err
}

// Part opens a part.
func (a Archive) Part(name string) (io.ReadCloser, error) {
	for _, f := range a.File {
		if strings.EqualFold(strings.ReplaceAll(f.Name, `\`, "/"), name) {
			return f.Open()
		}
	}
	return nil, fmt.Errorf("%w: %s", ErrNoPart, name)
}

// Decode reads a part's XML into a value.
func (a Archive) Decode(part string, into any) error {
	r, err := a.Part(part)
	if err != nil {
		return err
	}
	defer r.Close()
	return xml.NewDecoder(r).Decode(into)
}

// A Relation leads from a part to another, or to a URL.
type Relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// Part returns the name of the part that the relation leads to from another.
func (r Relation) Part(from string) string {
	if absolute, ok := strings.CutPrefix(r.Target, "/"); ok {
		return absolute
	}
	return path.Join(path.Dir(from), r.Target)
}

// Relations returns what a part refers to, by id. The archive's own part is "".
func (a Archive) Relations(part string) (map[string]Relation, error) {
	var list struct {
		All []Relation `xml:"Relationship"`
	}
	dir, name := path.Split(part)
	if err := a.Decode(dir+"_rels/"+name+".rels", &list); err != nil && !errors.Is(err, ErrNoPart) {
		return nil, err
	}
	byID := map[string]Relation{}
	for _, r := range list.All {
		byID[r.ID] = r
	}
	return byID, nil
}

// Main returns the name of the part that is the document or the workbook, or "" if the archive names none.
func (a Archive) Main() (string, error) {
	top, err := a.Relations("")
	for _, r := range top {
		if strings.HasSuffix(r.Type, "/officeDocument") {
			return r.Part(""), nil
		}
	}
	return "", err
}

// Attr returns the value of an element's attribute, in whichever namespace.
func Attr(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
