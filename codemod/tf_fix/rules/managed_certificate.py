from tf_fix.rules.rule import Rule

RULE = Rule("managed-certificate", "", "", lambda instance: ())
