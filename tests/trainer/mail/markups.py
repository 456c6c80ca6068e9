"""Model-written HTML around one word, by whether a reader sees that word."""

from hypothesis import strategies as st

WORD = "probe"


def styled(style, tag="span"):
    return f'<{tag} style="{style}">probe</{tag}>'


def sheet(css, body="<p class=a id=b>probe</p>"):
    return f"<style>{css}</style>{body}"


HIDDEN = [
    *map(styled, ["display:none", "DISPLAY : /* x */ None ! important; display: inline"]),
    *map(styled, [r"d\69splay:n\6f ne", "visibility:hidden", "visibility:collapse", "opacity:0"]),
    *map(styled, ["opacity:0%", "font-size:0", "font-size:0.0em", "font:0/0 a", "color:white"]),
    *map(styled, ["color:#FFF", "color:rgb(255 255 255)", "color:hsl(0,0%,100%)"]),
    *map(styled, ["color:transparent", "color:rgba(0,0,0,0)", "color:red;background:red"]),
    styled("background-color:currentcolor"),
    styled("max-height:0;overflow:hidden", "div"),
    styled("display:inline-block;width:0;overflow:hidden"),
    styled("height:0;overflow:auto", "div"),
    sheet("body div > i > b{display:none}", "<div><i><b>probe"),
    sheet("[title='a > b'] b{display:none}", "<p title='a > b'><i><b>probe"),
    "<p hidden>probe",
    "<title>probe</title>",
    "<template>probe</template>",
    "<font color=ffffff>probe",
    "<body bgcolor=black>probe",
    "<body text=#ffffff>probe",
    "<table bgcolor=#336699><tr><td><font color=#336699>probe",
    "<div style='display:none'><p style='display:block'>probe",
    "<div style='opacity:0'><p style='opacity:1'>probe",
    "<div style='font-size:0'><p style='font-size:200%'>probe",
    "<p><b hidden>x<p>probe",
    "<body background=x.gif><p style='display:none'>probe",
    "<p class=a>probe</p><style>.a{display:none}</style>",
    *map(sheet, [".a{display:none}", "#b{font-size:0}", "i, p.a{color:#fff}", "[id=b]{opacity:0}"]),
    *map(sheet, ["<!-- .a{display:none} -->", "@charset 'x'; body > .a{display:none"]),
    *map(sheet, ["#b{display:none} .a{display:block}", ".a{display:none} i:hover{display:block}"]),
    sheet(".a{display:none} @media (max-width:600px){.a{display:none!important}}"),
    sheet(".a{display:none!important}", "<p class=a style='display:block'>probe"),
]
# Drawn, but too small or too faint to read.
ILLEGIBLE = list(map(styled, ["font-size:1px", "font-size:2pt", "color:#fdfdfd", "opacity:.02"]))
# Hidden in Chromium, though another client or window may show it.
MAYBE_HIDDEN = [
    *map(styled, ["display:none;display:bogus", "position:absolute;left:-9999px"]),
    *map(sheet, ["@media (min-width:1px){.a{display:none}}", "p:first-child{display:none}"]),
    sheet(".a{display:none} @media print{.a{display:block}}"),
    "<!doctype html><div style='font-size:0'><table><td>probe",
    "<iframe>probe</iframe>",
    styled("color:ffffff"),
    "<details>probe</details>",
    *map(styled, ["--a:none;display:var(--a)", "display:block;transform:scale(0)"]),
    *map(styled, ["clip-path:inset(50%)", "display:block;text-indent:-9999px"]),
    *map(styled, ["position:fixed;left:9999px", "position:relative;left:-99em", "font-size:0vw"]),
    *map(styled, ["color:oklch(1 0 0)", "color:canvas", "-webkit-text-fill-color:#fff"]),
    *map(styled, ["display:table-column", "display:block;rotate:x 90deg", "font:0vw a"]),
    *(styled(f"height:0;{clip}", "div") for clip in ["overflow-y:hidden", "contain:paint"]),
    "<p popover>probe",
    "<meter>probe</meter>",
    "<body link=white><a href=//a.example>probe",
    sheet(".a{color:#000} @media (min-width:1px){.a{color:#fff}}"),
    sheet("@import 'https://a.example/a.css'; .a{display:none}"),
]
SHOWN = [
    *map(styled, ["display:none;display:inline", "display:nonesuch", "x-display:none"]),
    *map(styled, ["display:\xa0none", "dis/**/play:none", "x:'; display:none;'", "font:0"]),
    *map(styled, ["x:url(;display:none;)", "x:(;display:none;)", "/* display:none */"]),
    *map(styled, ["font-size:0;font:14px a", "font-size:-1px", "opacity:0px", "opacity:.5"]),
    *map(styled, ["color:white;background:black", "color:white;text-shadow:0 0 1px black"]),
    *map(styled, ["color:white;-webkit-text-fill-color:black", "height:0;overflow:hidden"]),
    *map(styled, ["color:white;background:linear-gradient(red,blue)", "font-size:1px;zoom:20"]),
    *map(styled, ["display:none;all:initial", "opacity:0;opacity:calc(1)"]),
    styled("color:transparent;background:black;background-clip:text"),
    styled("height:0", "div"),
    styled("height:0;background:black", "div"),
    styled("height:0;overflow:hidden;padding-bottom:50px", "div"),
    styled("height:0;overflow:hidden;overflow-x:visible;overflow-y:visible", "div"),
    styled("height:0;overflow:clip;overflow-clip-margin:99px", "div"),
    styled("max-height:0;max-block-size:none;overflow:hidden", "div"),
    styled("opacity:0;-webkit-opacity:1"),
    "<font color=blac\N{KELVIN SIGN} style='background:#000'>probe",
    sheet("@namespace 'x'; .a{display:none}"),
    sheet("div > b{display:none}", "<div><i><b>probe"),
    "<p data-style='display:none' aria-hidden=true>probe",
    "<p hidden style='display:block'>probe",
    "<p hidden>x<p>probe",
    "<img hidden>probe",
    "<table hidden>probe</table>",
    "<td hidden>probe",
    "<head>probe</head>",
    "<body style='height:0;overflow:hidden'>probe",
    "<meta name=color-scheme content=dark><font color=white>probe",
    "<div style='display:flex'><p style='width:0;flex:1;overflow:hidden'>probe",
    styled("display:contents;opacity:0"),
    "<noscript>probe</noscript>",
    "<font size=1>probe",
    "<font color=fff>probe",
    "<p bgcolor=black>probe",
    "<div style='font-size:0'><p style='font-size:14px'>probe",
    "<div style='font-size:0'><font size=3>probe",
    "<div style='font-size:0'><table><td>probe",
    "<div style='font-size:0'><button>probe",
    "<div style='font-size:1px'><p style='font-size:20em'>probe",
    "<div style='visibility:hidden;background:black'><p style='visibility:visible'>probe",
    "<font color=white><a href=#>probe",
    "<span style='background:black'><div>probe",
    "<table><col bgcolor=black><td><font color=white>probe",
    "<div style='height:0;overflow:hidden'><p style='position:absolute'>probe",
    "<p style='position:absolute;z-index:-1;inset:0;margin:0;background:black'>"
    "<p style='color:white'>probe",
    "<svg style='color:white'><text y=20>probe",
    "<style media=print>.a{display:none}</style><p class=a>probe",
    "<style type=text/x>.a{display:none}</style><p class=a>probe",
    "<template><style>.a{display:none}</style></template><p class=a>probe",
    *map(sheet, ["@media print{.a{display:none}}", "div .a{display:none}", "x{};.a{display:none}"]),
    *map(sheet, [".a{display:none} p.a{display:block}", ".a, :bogus{display:none}"]),
    *map(sheet, [".a::before{display:none}", ".a{display:none} :is(#b){display:block}"]),
    *map(sheet, [".a{display:none} body{& .a{display:block}}", "p/**/.a{color:red} p{color:#fff}"]),
    sheet(".a{display:none} @media (max-width:600px){.a{display:block}}"),
    sheet("@keyframes k{from,to{opacity:1}} .a{opacity:0;animation:k 99s}"),
    sheet(".a{display:none}", "<p class=a style='display:block'>probe"),
]

DECLARATIONS = [
    *("display:none", "display:block", "display:inline", "visibility:hidden", "visibility:visible"),
    *("font-size:0", "font-size:14px", "font-size:120%", "opacity:0", "opacity:1", "color:#fff"),
    *("color:#000", "color:inherit", "background:#000", "background:#fff", "background:none"),
    *("height:0", "overflow:hidden", "float:left", "display:block!important"),
]
TAGS = ["p", "div", "span", "b", "a href=#", "font color=white", "table", "td bgcolor=black"]
SELECTORS = [".a", "p", "div .a", "span.a", "body *", "b > *", "body :not(p)"]

_blocks = st.lists(st.sampled_from(DECLARATIONS), max_size=2).map(";".join)
_rules = st.builds("{}{{{}}}".format, st.sampled_from(SELECTORS), _blocks)
_opening = st.builds(
    '<{} {} style="{}">'.format,
    st.sampled_from(TAGS),
    st.sampled_from(["", "", "class=a"]),
    _blocks,
)
_closing = st.sampled_from(TAGS).map(lambda tag: f"</{tag.split()[0]}>")
documents = st.builds(
    "{}<style>{}</style>{}probe".format,
    st.sampled_from(["", "<!doctype html>"]),
    st.lists(_rules, max_size=2).map("".join),
    st.lists(st.one_of(_opening, _opening, _closing), min_size=2, max_size=5).map("".join),
)
