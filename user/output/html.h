/* The frame of a self-contained page, with the style and the scripts of output/page/kit/. */
#pragma once

#include <stdio.h>

/* Up to the opening of the body. `style` is further CSS, or NULL. The page may fetch nothing. */
void html_page_begin(FILE *out, const char *title, const char *style);
void html_page_end(FILE *out);

/* The kit's modules and those of an embedded folder as one script, with its main.js last. */
void html_write_script(FILE *out, const char *folder);

/* <tag class="css_class">text</tag>, escaped. The class may be NULL. */
void html_element(FILE *out, const char *tag, const char *css_class, const char *text);
