from tf_fix.rules.rule import Rule

RULE = Rule("unknown-dynamic-block", "", "", lambda instance: ())
