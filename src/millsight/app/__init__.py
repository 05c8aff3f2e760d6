"""`millsight app`: the workflows in a browser. It holds no modelling logic.

To add a page:

1. Write a plain (not async) function on an `APIRouter`, and list the router in `server.ROUTERS`. It takes `site: Here`
   and `form: Filled`, and returns `site.page(TEMPLATE, ...)` or `site.go(PATH)`. Import workflows and pandas inside the
   function, and name their modules in `libraries`: the first page must not wait for them.
2. Its template extends `layout.html`, and takes fields, findings, tables and the command from `macros.html`. Addresses
   come from `url(PATH, name=value)`, since each begins with the secret. Inline scripts and styles are forbidden.
3. Name each field after the setting or option that it fills, such as `data.read.sheet` or `--force`. Then a remedy's
   button fills it in and sends the form again. `with form.checking(FIELD):` puts an error beside a field.
4. Anything that may take over a second goes to `site.jobs.start`, as a function that gives a `JobResult`. Then
   `site.go(job.path)` shows its progress, and later its result.

The browser's state is in its address and its forms. There are no cookies, which other ports of 127.0.0.1 would get too.
"""
