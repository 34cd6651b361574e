package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// bodyKind is the notation of a body, which says how values are escaped in it.
type bodyKind int

const (
	jsonBody bodyKind = iota
	formBody
	xmlBody
	graphQLBody
	textBody
)

var contentTypes = map[bodyKind]string{
	jsonBody: "application/json", formBody: "application/x-www-form-urlencoded", xmlBody: "text/xml; charset=utf-8",
}

// kind goes by the task's Content-Type, or with none by how the body is written.
func (r *Request) kind(contentType string) bodyKind {
	contentType = strings.ToLower(contentType)
	text := strings.TrimSpace(r.text())
	switch {
	case strings.Contains(contentType, "json"):
		return jsonBody
	case strings.Contains(contentType, "urlencoded"):
		return formBody
	case strings.Contains(contentType, "xml"):
		return xmlBody
	case strings.Contains(contentType, "graphql"):
		return graphQLBody
	case contentType != "":
		return textBody
	case strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") || startsGraphQL(text):
		return jsonBody
	case strings.HasPrefix(text, "<"):
		return xmlBody
	}
	return formBody
}

// isText reports whether the body is written as one text, and not as keys and values.
func (r *Request) isText() bool { return len(r.Body) == 0 || r.Body[0] == '"' }

func (r *Request) fill(kind bodyKind, values Row) (string, error) {
	switch {
	case kind == formBody && !r.isText():
		return fillForm(gjson.ParseBytes(r.Body), values)
	case kind == jsonBody && !r.isText():
		body, err := fillValue(gjson.ParseBytes(r.Body), values)
		return string(body), err
	case !r.isText():
		return "", errors.New("keys and values can be sent only as JSON or as a form: write this body as a text")
	}
	return values.fill(r.text(), func(done, name, value, _ string) (string, error) {
		switch {
		case kind == formBody:
			return url.QueryEscape(value), nil
		case kind == xmlBody && strings.LastIndex(done, "<![CDATA[") > strings.LastIndex(done, "]]>"):
			return strings.ReplaceAll(value, "]]>", "]]]]><![CDATA[>"), nil
		case kind == xmlBody:
			return html.EscapeString(value), nil
		case kind != jsonBody:
			return value, nil
		case endsInString(done):
			quoted := quote(value)
			return string(quoted[1 : len(quoted)-1]), nil
		}
		// Outside quotes, a cell of a spreadsheet may be a number or a boolean.
		raw, _ := values.Value(name)
		cell := gjson.Parse(value)
		if raw[0] == '"' && json.Valid([]byte(value)) && (cell.Type == gjson.Number || cell.IsBool()) {
			return value, nil
		}
		return string(raw), nil
	})
}

// endsInString reports whether the start of some JSON breaks off inside a string.
func endsInString(start string) (inside bool) {
	for i := 0; i < len(start); i++ {
		switch start[i] {
		case '\\':
			i++
		case '"':
			inside = !inside
		}
	}
	return inside
}

// inForm matches the start of a form, up to some point in a value.
var inForm = regexp.MustCompile(`^([\w.\[\]-]+=[^&\s]*&)*[\w.\[\]-]+=[^&\s]*$`)

// fillValue fills the texts in JSON. One that is a variable and nothing else takes the type of its value.
func fillValue(v gjson.Result, values Row) (out []byte, err error) {
	if v.Type == gjson.String {
		text, err := values.fill(v.Str, func(done, _, value, _ string) (string, error) {
			switch { // the text may be a form or JSON itself
			case inForm.MatchString(done) && strings.Contains(v.Str, "&"):
				return strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), nil
			case strings.HasPrefix(done, `{"`) && endsInString(done):
				quoted := quote(value)
				return string(quoted[1 : len(quoted)-1]), nil
			}
			return value, nil
		})
		if before, name, after := cutVariable(v.Str); err == nil && before == "" && name != "" && after == "" {
			raw, _ := values.Value(name)
			return raw, nil
		}
		return quote(text), err
	}
	if v.Type != gjson.JSON {
		return []byte(v.Raw), nil
	}
	var parts []string
	for key, item := range v.ForEach {
		if out, err = fillValue(item, values); err != nil {
			return nil, err
		}
		if v.IsObject() {
			name, err := values.Fill(key.Str)
			if err != nil {
				return nil, err
			}
			out = slices.Concat(quote(name), []byte(":"), out)
		}
		parts = append(parts, string(out))
	}
	if v.IsObject() {
		return []byte("{" + strings.Join(parts, ",") + "}"), nil
	}
	return []byte("[" + strings.Join(parts, ",") + "]"), nil
}

// fillForm repeats a key for each item of a list, and leaves out one that is null.
func fillForm(pairs gjson.Result, values Row) (string, error) {
	if !pairs.IsObject() {
		return "", errors.New("a form is a set of `key: value` pairs")
	}
	filled, err := fillValue(pairs, values)
	var fields []string
	for key, value := range gjson.ParseBytes(filled).ForEach {
		for _, item := range value.Array() {
			text := item.Raw
			if item.Type == gjson.String {
				text = item.Str
			}
			fields = append(fields, url.QueryEscape(key.Str)+"="+url.QueryEscape(text))
		}
	}
	return strings.Join(fields, "&"), err
}

// checkBody finds the mistakes that no row could make good.
func (r *Request) checkBody(kind bodyKind) error {
	const stand = "r0te" // for each variable
	var values Row
	for _, name := range Variables(r.text()) {
		if strings.HasPrefix(name, "totp.") {
			return fmt.Errorf("{{%s}} is a one-time code, which only the steps of a login can use", name)
		}
		values = values.WithText(name, stand)
	}
	body, err := r.fill(kind, values)
	if err != nil {
		return err
	}
	if kind == jsonBody && body != "" && !json.Valid([]byte(body)) {
		return errors.New("is not valid JSON. A GraphQL query goes under the key `query`")
	}
	if slices.ContainsFunc(graphQLIn(kind, body), func(query string) bool { return strings.Contains(query, stand) }) {
		return errors.New("a {{variable}} in a GraphQL query could change what the query does: " +
			"declare it as $name, and give its value under `variables`")
	}
	return onlyReads(kind, body)
}

// onlyReads refuses a body that plainly asks for a change.
func onlyReads(kind bodyKind, body string) error {
	if slices.ContainsFunc(graphQLIn(kind, body), hasMutation) {
		return fmt.Errorf("a GraphQL mutation %w", errChanges)
	}
	if method := strings.ToUpper(strings.Join(valuesIn(kind, body, "_method"), "")); slices.Contains(changingMethods, method) {
		return fmt.Errorf("_method=%s %w", method, errChanges)
	}
	return nil
}

// valuesIn returns the texts under a key of a form, of a JSON object, or of each in a list of objects.
func valuesIn(kind bodyKind, body, key string) (texts []string) {
	if kind == formBody {
		form, _ := url.ParseQuery(body) // what can be read of it will do
		return form[key]
	}
	for _, object := range gjson.Parse(body).Array() {
		for name, value := range object.ForEach {
			if name.Str == key {
				texts = append(texts, value.Str)
			}
		}
	}
	return texts
}

func graphQLIn(kind bodyKind, body string) []string {
	if kind == graphQLBody {
		return []string{body}
	}
	return slices.DeleteFunc(valuesIn(kind, body, "query"), func(text string) bool { return !startsGraphQL(text) })
}

var (
	graphQLStart = regexp.MustCompile(
		`^(?:[\s,\x{FEFF}]|#.*)*(\{\s*[\w.#]+\s*[\w({:}@,]|(query|mutation|subscription|fragment)\b[\s\w]*[({@][^\x00]*\})`)
	graphQLToken = regexp.MustCompile(`"""(?s:\\"""|.)*?"""|"(?:\\.|[^"\\])*"|#.*|\w+|[{}()]`)
)

func startsGraphQL(text string) bool { return graphQLStart.MatchString(text) }

// hasMutation reports whether one of the operations in a GraphQL document is a mutation.
func hasMutation(query string) bool {
	depth, starts := 0, true
	for _, token := range graphQLToken.FindAllString(query, -1) {
		switch {
		case token[0] == '#':
			continue
		case token == "mutation" && starts:
			return true
		case token == "{" || token == "(":
			depth++
		case token == "}" || token == ")":
			depth--
		}
		starts = depth == 0 && token == "}"
	}
	return false
}
