<?xml version="1.0" encoding="UTF-8"?>
{% set tests = overview.gates %}
{% set errors = tests|selectattr("status", "eq", "incomplete")|list|length %}
{% set failures = tests|rejectattr("status", "eq", "passed")|list|length - errors %}
<testsuites name="truespan" tests="{{ tests|length or 1 }}" failures="{{ failures }}" errors="{{ errors }}" time="{{ seconds|round(3) }}">
  <testsuite name="truespan audit of {{ names[0] }}" tests="{{ tests|length or 1 }}" failures="{{ failures }}" errors="{{ errors }}" skipped="{{ 0 if tests else 1 }}" time="{{ seconds|round(3) }}" timestamp="{{ began }}">
{% for gate in tests %}
    <testcase classname="truespan" name="{{ gate.name }}" time="{{ (seconds / tests|length)|round(3) }}">
{% if gate.status != "passed" %}
{% set tag = "error" if gate.status == "incomplete" else "failure" %}
      <{{ tag }} type="{{ gate.status }}" message="{{ gate.summary }}">{{ gate.meaning }}
{% for reason in gate.reasons %}
{{ reason }}
{% endfor %}
      </{{ tag }}>
{% endif %}
    </testcase>
{% else %}
    <testcase classname="truespan" name="audit" time="{{ seconds|round(3) }}">
      <skipped message="No gate was set. {{ report.verdict.headline }}"/>
    </testcase>
{% endfor %}
    <system-out>{{ report.verdict.headline }} {{ report.verdict.evidence }}
{% for finding in report.verdict.findings %}
{{ finding }}
{% endfor %}
    </system-out>
  </testsuite>
</testsuites>
