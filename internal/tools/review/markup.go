package review

import (
	"cmp"
	"fmt"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/tools/printable"
)

// The page is built with functions, and not with html/template. A template can call any method by its name, so the linker
// would have to keep every method of every library. That makes the binary a third larger, and costs the operator memory.

// fewObjects is the most objects that a page shows without a table of contents.
const fewObjects = 3

var space = g.Text(" ")

// line shows a user's text on one line, with its control characters made visible. Like g.Text, it escapes markup.
func line(text string) g.Node { return g.Text(printable.Line(text)) }

// isolated keeps right-to-left text from reordering what is around it.
func isolated(children ...g.Node) g.Node { return g.El("bdi", children...) }

func (p page) markup() g.Node {
	heading := "Changes to Grafana"
	if len(p.Objects) == 0 {
		heading = "No changes to Grafana"
	}
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content(p.Policy)),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(g.Text("Grafana: "+p.Headline)),
			h.StyleEl(g.Raw(p.Style)),
		),
		h.Body(
			h.Header(
				h.H1(g.Text(heading)),
				h.P(h.Class("counts"), g.Map(p.Counts, count.pill), h.Span(h.Class("pill"), g.Textf("%d unchanged", p.Unchanged))),
				g.Map(p.Notes, note),
				g.If(p.HasPictures, h.P(h.Class("legend"),
					g.Text("Click a marked panel to see its changes. ↕ means that it is only pushed up or down, or has another id."))),
			),
			g.If(len(p.Objects) > fewObjects, h.Nav(h.Aria("label", "Objects"), h.Ul(g.Map(p.Objects, pageObject.link)))),
			h.Main(g.Map(p.Objects, pageObject.article)),
		),
	))
}

func note(text string) g.Node   { return h.P(h.Class("note"), g.Text(text)) }
func absent(text string) g.Node { return h.P(h.Class("absent"), g.Text(text)) }

func (c count) pill() g.Node { return g.Group{h.Span(h.Class("pill "+c.Class), g.Text(c.Text)), space} }

func (o pageObject) heading() g.Node {
	return g.Group{h.Span(h.Class("action "+o.Action), g.Text(o.Action)), space, isolated(line(cmp.Or(o.Title, o.Name, o.File)))}
}

func (o pageObject) link() g.Node {
	return h.Li(h.A(h.Href("#"+o.ID), o.heading(), space, h.Small(g.Text(o.Kind))))
}

func (o pageObject) article() g.Node {
	return h.Article(h.ID(o.ID),
		h.Div(h.Class("title"), h.H2(o.heading()), h.P(h.Class("counts"), g.Map(o.Counts, count.pill))),
		h.P(h.Class("identity"), line(o.String()),
			g.If(o.File != "", line(" "+o.File)),
			g.If(o.UID != "", line(" · uid "+o.UID)),
			g.If(len(o.Grafanas) > 0, line(" · on "+strings.Join(o.Grafanas, ", "))),
		),
		g.If(o.Message != "", note(o.Explanation())),
		g.If(o.Versions != nil, h.Div(h.Class("versions"), figure("Before", o.Before, "Doesn't exist"), figure("After", o.After, "Deleted"))),
		g.If(len(o.Listed) > 0, changeList(o.Listed)),
		g.Map(o.Details, detail.popover),
	)
}

func (d detail) popover() g.Node {
	return h.Aside(h.Popover(), h.ID(d.ID), h.Aria("labelledby", d.ID+"-name"),
		h.Div(h.Class("title"),
			h.H3(h.ID(d.ID+"-name"), h.Small(g.Text(d.Part)), space, isolated(line(d.Name))),
			h.Button(h.Class("close"), h.PopoverTarget(d.ID), h.PopoverTargetAction("hide"), h.Aria("label", "Close"), g.Text("×")),
		),
		h.P(h.Class("counts"), g.Map(d.Marks, func(mark string) g.Node { return count{mark, signs[mark] + " " + mark}.pill() })),
		changeList(d.Changes),
	)
}

func changeList(list []changes.Change) g.Node {
	return h.Ul(h.Class("changes"), g.Map(list, func(c changes.Change) g.Node {
		return h.Li(
			h.P(h.Span(h.Class("mark "+c.Type), h.Title(c.Type), g.Text(signs[c.Type])), space,
				g.If(c.Part != "", g.Group{g.Text(c.Part), space, h.B(isolated(line(c.Name))), space}),
				h.Code(line(c.Field)),
			),
			g.Map(valuesOf(c), value.markup),
		)
	}))
}

func (v value) markup() g.Node {
	return h.Pre(h.Class(v.Type),
		h.Span(h.Class("sign"), g.Text(signs[v.Type])),
		h.Span(g.Text(v.Start), g.If(v.Differs != "", h.Mark(g.Text(v.Differs))), g.Text(v.End)),
	)
}

func figure(caption string, picture *section, ifMissing string) g.Node {
	content := absent(ifMissing)
	if picture != nil {
		content = picture.content()
	}
	return h.Figure(h.FigCaption(g.Text(caption)), content)
}

func (s *section) content() g.Node {
	if len(s.Panels) == 0 && len(s.Sections) == 0 && s.Heading == nil {
		return absent("No panels")
	}
	return g.Group{g.If(len(s.Panels) > 0, h.Div(h.Class("grid"), g.Map(s.Panels, tile.panel))), g.Map(s.Sections, (*section).foldable)}
}

// foldable is for a row or a tab.
func (s *section) foldable() g.Node {
	heading := s.Heading
	return h.Details(h.Class(heading.Type), g.If(s.Open, h.Open()),
		h.Summary(
			isolated(h.Class("name"), line(heading.Title)), space,
			h.Small(g.If(s.Collapsed, g.Text("collapsed ")), g.Textf("%s, %d panel", heading.Type, s.Count), g.If(s.Count != 1, g.Text("s"))),
			g.Iff(heading.Target != "", func() g.Node {
				return g.Group{space, h.Button(h.PopoverTarget(heading.Target), h.Title(strings.Join(heading.Difference.Marks, ", ")), heading.marks())}
			}),
		),
		s.content(),
	)
}

func (t tile) panel() g.Node {
	class, title := fmt.Sprintf("panel x%d y%d w%d h%d", t.X, t.Y, t.Width, t.Height), printable.Line(t.Title)
	label := g.Group{isolated(h.Class("name"), g.Text(title)), h.Span(h.Class("type"), line(t.Type))}
	if t.Target == "" {
		return h.Div(h.Class(class), h.Title(title), label)
	}
	marks := t.Difference.Marks
	return h.Button(h.Class(class+" "+marks[0]), h.PopoverTarget(t.Target), h.Title(title+": "+strings.Join(marks, ", ")), label, t.marks())
}

func (t tile) marks() g.Node {
	return h.Span(h.Class("marks"), g.Map(t.Difference.Marks, func(mark string) g.Node {
		return h.Span(h.Class("mark "+mark), g.Text(signs[mark]), g.If(mark != changes.Shifted, h.Span(h.Class("word"), g.Text(" "+mark))))
	}))
}
