package io.undertow.util;

public abstract class PathTemplateMatch {
    public static AttachmentKey<PathTemplateMatch> ATTACHMENT_KEY;

    public abstract String getMatchedTemplate();
}
