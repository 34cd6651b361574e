package document

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"path"
	"strings"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/ooxml"
)

// Limits of an archive, by the sizes that its directory gives. No part can be read past its size.
const (
	maxParts    = 10_000
	maxUnpacked = 200 << 20
	maxContent  = 100 << 20
	// maxOtherTags is for each part but text and sheets, which are read piece by piece. Others, such as styles, are read
	// whole, and take some hundred bytes of memory for each tag.
	maxOtherTags = 500_000
)

func (d *Document) readOffice(ctx context.Context, data []byte) (c content, err error) {
	archive, err := ooxml.Open(data)
	if err != nil {
		return c, fault.New(fault.DocumentDamaged, "the file is damaged or cut off: %w", err)
	}
	if err := checkArchive(archive); err != nil {
		return c, err
	}
	switch main, unnamed := archive.Main(); {
	case unnamed != nil:
		err = unnamed
	case strings.HasPrefix(main, "word/"):
		c.blocks, d.Lacks, err = readDocx(ctx, archive, main)
	case strings.HasPrefix(main, "xl/") && path.Ext(main) == ".xml":
		c.blocks, d.Lacks, err = readXlsx(ctx, data)
	default:
		return c, fault.New(fault.NotAPage, "the file is a zip archive, but neither a docx nor an xlsx")
	}
	if _, known := errors.AsType[*fault.Error](err); err != nil && !known && ctx.Err() == nil {
		return c, fault.New(fault.DocumentDamaged, "the file is damaged: %w", err)
	}
	var properties struct {
		Title   string `xml:"title"`
		Author  string `xml:"creator"`
		Created string `xml:"created"`
	}
	_ = archive.Decode("docProps/core.xml", &properties) // a file need not have any
	c.title, c.author, c.created = properties.Title, properties.Author, properties.Created
	return c, err
}

func checkArchive(archive ooxml.Archive) error {
	if len(archive.File) > maxParts {
		return fault.New(fault.DocumentTooLarge, "the file has more than %d parts", maxParts)
	}
	var all, text uint64
	for _, f := range archive.File {
		const encrypted = 1 // of an entry's flags
		if f.Flags&encrypted != 0 {
			return fault.New(fault.DocumentEncrypted, "the file is an archive that needs a password")
		}
		size, name := min(f.UncompressedSize64, maxUnpacked+1), strings.ToLower(path.Base(strings.ReplaceAll(f.Name, `\`, "/")))
		isXML := path.Ext(name) == ".xml" || path.Ext(name) == ".rels"
		if all += size; isXML {
			text += size
		}
		inPieces := path.Ext(name) == ".xml" && (strings.HasPrefix(name, "sheet") || strings.HasPrefix(name, "document") ||
			name == "sharedstrings.xml" || name == "calcchain.xml" || strings.HasPrefix(name, "pivotcacherecords"))
		switch {
		case all > maxUnpacked:
			return fault.New(fault.DocumentTooLarge, "the file unpacks to more than %d MB", maxUnpacked>>20)
		case text > maxContent:
			return fault.New(fault.DocumentTooLarge, "the file unpacks to more than %d MB of XML", maxContent>>20)
		case isXML && !inPieces && size > maxOtherTags && tagsIn(f) > maxOtherTags:
			return fault.New(fault.DocumentTooLarge, "the file's part %.80q has more than %d tags", f.Name, maxOtherTags)
		}
	}
	return nil
}

// tagsIn counts as far as a part can be read. Whoever needs the part reports what is wrong with it.
func tagsIn(f *zip.File) (tags int) {
	part, err := f.Open()
	if err != nil {
		return 0
	}
	defer part.Close()
	for piece := make([]byte, 64<<10); err == nil; {
		var n int
		n, err = part.Read(piece)
		tags += bytes.Count(piece[:n], []byte("<"))
	}
	return tags
}

func oleFault(data []byte) error {
	if bytes.Contains(data, []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00")) {
		return fault.New(fault.DocumentEncrypted, "the file is encrypted, and needs a password")
	}
	return fault.New(fault.NotAPage, "the file is of Office before 2007, such as a doc or an xls; rote reads docx and xlsx")
}
