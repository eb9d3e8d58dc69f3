package snapshot

import (
	"maps"

	"github.com/carryover-go/carryover/internal/sorts"
)

// Label returns a label's text, and whether there is such a label.
func (s Snapshot) Label(name string) (string, bool) {
	text, ok := s.labels[name]
	return text, ok
}

// Labels returns a copy of the labels. It is never nil.
func (s Snapshot) Labels() map[string]string { return clone(s.labels) }

// WithLabel returns s with a label: text for a load menu, which can be read
// without decoding the variables.
//
//go:noinline
func (s Snapshot) WithLabel(name, text string) Snapshot {
	s.labels = clone(s.labels)
	s.labels[name] = text
	return s
}

// WithoutLabel returns s with no label of that name.
//
//go:noinline
func (s Snapshot) WithoutLabel(name string) Snapshot {
	s.labels = clone(s.labels)
	delete(s.labels, name)
	return s
}

// Attachment returns a copy of an attachment, and whether there is one of that name.
func (s Snapshot) Attachment(name string) ([]byte, bool) {
	data, ok := s.attachments[name]
	if !ok {
		return nil, false
	}
	return []byte(data), true
}

// AttachmentNames returns the attachments' names in byte order.
func (s Snapshot) AttachmentNames() []string { return sorts.Keys(s.attachments) }

// WithAttachment returns s with a copy of data attached, such as a thumbnail
// or an engine's own state. Migration carries it through untouched.
//
//go:noinline
func (s Snapshot) WithAttachment(name string, data []byte) Snapshot {
	s.attachments = clone(s.attachments)
	s.attachments[name] = string(data)
	return s
}

// WithoutAttachment returns s with no attachment of that name.
//
//go:noinline
func (s Snapshot) WithoutAttachment(name string) Snapshot {
	s.attachments = clone(s.attachments)
	delete(s.attachments, name)
	return s
}

// WithExtrasOf returns s with the labels and attachments of other, and none of
// its own.
func (s Snapshot) WithExtrasOf(other Snapshot) Snapshot {
	s.labels, s.attachments = other.labels, other.attachments
	return s
}

// WithExtras returns s with copies of these labels and attachments, and none of
// its own.
func (s Snapshot) WithExtras(labels map[string]string, attachments map[string][]byte) Snapshot {
	s.labels, s.attachments = clone(labels), make(map[string]string, len(attachments))
	for name, data := range attachments {
		s.attachments[name] = string(data)
	}
	return s
}

// clone differs from maps.Clone in never returning nil.
//
//go:noinline
func clone(m map[string]string) map[string]string {
	c := make(map[string]string, len(m)+1)
	maps.Copy(c, m)
	return c
}
