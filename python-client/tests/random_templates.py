"""Small random Jinja templates, to hold the feed's engine against Jinja itself."""

import random

ROW = {
    "messages": [
        {"role": "user", "content": " It's a\tB, é🙂\u00a0", "n": 3, "items": [2, -7, 0.1], "name": "Σας"},
        {
            "role": "assistant",
            "content": 'x\n\n"y" <z>\x7f',
            "n": 1e16,
            "more": {"b": [True, {}], "A": "", "c": 2.5e-7},
        },
    ]
}

# Spaces part the items. An @ stands for an expression, a $ for statements, and < and > for a tag's ends.
_LEAVES = r"""
    0 1 2 3 (-1) 7 1.5 1e3 0.0 true False none '' 'a' 'B' ',' '\n' '\x41\u00e9\q' "it's" '12' 'role' 'items' [] {} ()
    nothing x y ns.v messages messages[0] messages[1] messages[0].content messages[1].content messages[1].more
    messages[0]['items'] messages[0].items messages.0.name messages[1].n tools eos_token range(3) range(5,0,-2)
    loop.index loop.last loop.previtem loop.nextitem loop.revindex0 loop.length ['b','a','B'] [3,1,2] {'k':1,'j':'v'}
"""
_OPERATIONS = """
    (@+@) (@+@) (@-@) (@*@) (@/@) (@//@) (@%@) (@~@) (@==@) (@!=@) (@<@) (@>=@) -@ @~@*@ @+@~@ @<@<@ m(@) m(@,b=@) [@,@]
    (@,) {'k':@,1:@} @[@] @[@:] @[:@] @[::-1] @[@:@:@] @.role @.pop @.title dict(@,z=@)
"""
_METHODS = r"""
    strip() lstrip(@) rstrip('\n') split() split(@) split(none,1) split('\n',1) startswith(@) endswith(('a','b'))
    replace(@,@) upper() lower() title() capitalize() find(@) join(@) get(@) get(@,@) items() keys() values()
"""
_FILTERS = """
    length list string safe trim trim(@) upper lower capitalize title first last reverse|list join join(@) default(@)
    d(@,true) items|list dictsort dictsort(true) sort sort(reverse=true) sort(attribute='role') unique|list select|list
    select reject('string')|list select('in',@)|list selectattr('role','eq',@)|list rejectattr('more')|list
    map('upper')|list map(attribute='more.A',default=@)|list map(attribute='n')|join tojson tojson(indent=2)
    tojson(true) tojson(sort_keys=true,separators=(',',':')) int float replace(@,@) indent indent(2,true,true)
"""
_TESTS = """
    defined undefined none string mapping iterable sequence number integer float boolean true false odd sameas(false)
    eq(@) divisibleby(@)
"""
_FORMS = [
    *["(@ in @)", "(@ not in @)", "not @ in @", "@ and @", "@ or @", "not @", "(@ if @)", "(@ if @ else @)"],
    *_OPERATIONS.split(),
    *(f"@.{call}" for call in _METHODS.split()),
    *(f"@|{name}" for name in _FILTERS.split()),
    *(f"(@ is {name})" for name in _TESTS.split()),
]
_STATEMENTS = [
    *["{{ @ }}"] * 8,
    *["<set x = @>", "<set y = @>", "<set ns.v = @>", "<set x, y = @, @>", "<set eos_token = @>", "{#c#}", "t"],
    *["<if @>$<endif>", "<if @>$<elif @>$<else>$<endif>", "<set y>$<endset>", "<for x in @>$<endfor>"],
    *["<for x in [1, 2, 3] if @>$<else>$<endfor>", "<for x, y in messages[1].more.items()>$<endfor>"],
    *["<for y in 'ab'>$<if @><break><endif>$<else>$<endfor>", "<for y in 'ab'><if @><continue><endif>$<endfor>"],
]
_SPACES = ["", "", " ", "\n", "\n  ", " \r\n\t", "\n\n"]
_PRELUDE = "{% set ns = namespace(v=0) %}{% macro m(a, b=a) %}{{ a }}:{{ b }}{{ x }}{% set y = 1 %}{% endmacro %}"


def random_templates(count, seed):
    draw = random.Random(seed)

    def expression(depth):
        if depth == 0 or draw.random() < 0.2:
            return draw.choice(_LEAVES.split())
        return "".join(expression(depth - 1) if each == "@" else each for each in draw.choice(_FORMS))

    def expand(letter, depth):
        match letter:
            case "@":
                return expression(draw.choice([0, 1, 1, 2]))
            case "$":
                return statements(depth - 1)
            case "<":
                return draw.choice(_SPACES) + draw.choice(["{% ", "{% ", "{%- ", "{%+ "])
            case ">":
                return draw.choice([" %}", " %}", " -%}", " +%}"]) + draw.choice(_SPACES)
        return letter

    def statements(depth):
        forms = draw.choices(_STATEMENTS, k=draw.randint(1, 2)) if depth else ["{{ x }}{{ y }}{{ eos_token }}"]
        return "".join(expand(letter, depth) for letter in draw.choice(_SPACES).join(forms))

    return [_PRELUDE + statements(draw.choice([1, 1, 2])) + "{{ x }}{{ ns.v }}\n" for _ in range(count)]
